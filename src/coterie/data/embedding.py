"""Text as vectors, from a sentence model in ONNX form. It needs the `embed` extra."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from coterie.data import progress
from coterie.data.column import Column
from coterie.data.spool import Spool
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.kernels.threads import thread_count

NETWORKS = ("onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
MOST_TOKENS = 512  # of a text, unless the tokenizer sets its own limit; BERT has no more positions
BATCH_TOKENS = 2048  # in one run of the network; more only outgrow the cache
BLOCK_TEXTS = 4096  # are tokenised and sorted by length at once, so that little is padding


class Embedder:
    """Embeds each text once. The vectors wait on disk, by the text's hash, for a later pass."""

    def __init__(self, name: str, may_download: bool = False) -> None:
        self.name, self.may_download = name, may_download
        self._row_of: dict[int, int] = {}
        self._spool, self._lock = Spool(np.float32), Lock()

    @classmethod
    def asked_for(cls, name: Any) -> Self:
        """For a model that the user has just named. A name from a model file downloads nothing."""
        return cls(str(Path(name).resolve()) if Path(name).is_dir() else str(name), True)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.may_download)

    def embed(self, text: Column) -> np.ndarray:
        """A float32 vector of length 1 for each row, or of zeros for a row without text."""
        model = _load(self.name, self.may_download)
        used, places = np.unique(text.values, return_inverse=True)
        texts = text.categories.values[used[used >= 0]]
        hashes, width = Vocabulary(texts).hashes.tolist(), model.width
        vectors = np.zeros((len(used), width), np.float32)
        with self._lock:
            new = [at for at, each in enumerate(hashes) if each not in self._row_of]
            for start in range(0, len(new), BLOCK_TEXTS):
                block = new[start : start + BLOCK_TEXTS]
                first = len(self._spool) // width
                self._spool.append(model.encode(texts[block], start, len(new)).ravel())
                self._row_of.update({hashes[at]: first + row for row, at in enumerate(block)})
            for vector, each in zip(vectors[len(used) - len(texts) :], hashes, strict=True):
                vector[:] = self._spool[(at := self._row_of[each] * width) : at + width]
        return vectors[places]


class SentenceModel:
    """A tokenizer and a network, whose tokens' vectors are pooled as sentence-transformers does."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.truncation = tokenizer.truncation or Truncation(MOST_TOKENS)
        tokenizer.padding = None
        self.tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        self.session = onnxruntime.InferenceSession(
            str(_network_in(folder)), options, providers=["CPUExecutionProvider"]
        )
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        self.takes_first_token = bool(pooling.get("pooling_mode_cls_token"))
        self.width = self._run(np.array([self.tokenizer.encode("a").ids])).shape[1]

    def encode(self, texts: Sequence[Any] | np.ndarray, n_done: int, n_all: int) -> np.ndarray:
        """Texts run with others of just their length, so none is padded or depends on the rest."""
        valid = [str(text).encode(errors="replace").decode() for text in texts]
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(valid)]
        lengths = np.array([len(each) for each in tokens])
        vectors = np.zeros((len(tokens), self.width), np.float32)
        for length in np.unique(lengths[lengths > 0]):
            rows, step = np.flatnonzero(lengths == length), max(1, BATCH_TOKENS // length)
            for batch in np.split(rows, range(step, len(rows), step)):
                progress.report("Embedding", n_done, n_all)
                vectors[batch] = self._run(np.array([tokens[row] for row in batch]))
                n_done += len(batch)
        return vectors

    def _run(self, ids: np.ndarray) -> np.ndarray:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {i.name: known.get(i.name, np.zeros_like(ids)) for i in self.session.get_inputs()}
        outputs = [output.name for output in self.session.get_outputs()]
        name = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        (found,) = self.session.run([name], inputs)
        if found.ndim == 3:
            found = found[:, 0] if self.takes_first_token else found.mean(axis=1)
        return found / np.linalg.norm(found, axis=1, keepdims=True)


@lru_cache(maxsize=1)
def _load(name: str, may_download: bool) -> SentenceModel:
    try:
        return SentenceModel(_folder_of(name, may_download))
    except ImportError:
        raise ValueError(
            "Embedding text needs coterie's extra: pip install 'coterie[embed]'."
        ) from None


def _folder_of(name: str, may_download: bool) -> Path:
    """A folder as it is, or a model of the Hugging Face hub from its cache, or else fetched."""
    if Path(name).is_absolute():
        folder: Path | None = Path(name)
    else:
        folder = _from_hub(name, local_files_only=True)
        if not _network_in(folder) and not may_download:
            raise DataError(
                f"The model embeds text with {name!r}, which is not on this machine. To fetch it, "
                f"run `hf download` with that name and --include {NETWORKS[0]} --include '*.json'."
            )
        if not _network_in(folder):
            folder = _from_hub(name, local_files_only=False)
    if folder is None or not _network_in(folder):
        raise DataError(
            f"No sentence model was found at {name!r}. Give a folder, or a name on the "
            f"Hugging Face hub, that holds {TOKENIZER} and {NETWORKS[0]}."
        )
    return folder


def _from_hub(name: str, *, local_files_only: bool) -> Path | None:
    from huggingface_hub import constants, snapshot_download

    # Proxies advise a timeout of decades, which overflows the poll of the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    wanted = [TOKENIZER, POOLING, *NETWORKS, *(f"{network}_data" for network in NETWORKS)]
    try:
        return Path(
            snapshot_download(name, allow_patterns=wanted, local_files_only=local_files_only)
        )
    except (OSError, ValueError) as error:
        if local_files_only:
            return None
        raise DataError(
            f"Could not fetch the sentence model {name!r}: {str(error).splitlines()[0]}"
        ) from error


def _network_in(folder: Path | None) -> Path | None:
    """The network's file, if the folder holds a whole model."""
    if folder is None or not (folder / TOKENIZER).is_file():
        return None
    return next((folder / each for each in NETWORKS if (folder / each).is_file()), None)
