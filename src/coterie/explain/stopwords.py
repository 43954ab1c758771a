"""Words that say nothing of a topic, and so name no cluster."""

from coterie.data.baskets import Baskets

_BY_LANGUAGE = {
    "English": """a about above after again all already also always am an and another any anyone
        anything are aren as at back be because been before being between both but by can cannot
        cant could couldn d did didn didnt do does doesn doesnt doing don done dont down during each
        either else even ever every few for from get gets getting got had has hasn have haven having
        he hello her here hers hi him his how however i if im in into is isn it its itself ive just
        know let like ll m many may me might more most much must my myself need neither no nor not
        now of off on once one only onto or other our ours out over own please quite rather re
        really s said same says shall she should since so some something still such t tell than
        thank thanks that the their theirs them then there these they this those though through thus
        to too under until up upon us ve very via want was wasn we were weren what when where
        whether which while who whom whose why will with within without won would wouldn yes yet
        you your yours able go goes going made make see seem seems take think tried try trying""",
    "German": """aber als am an auch auf aus bei bin bitte da das dass dem den der des die diese
        doch ein eine einem einen einer es für hat habe haben ich ihr im in ist kann kein keine
        mein meine mich mir mit nach nicht noch nur oder sehr sich sie sind so um und uns vom von
        war was wenn wie wir wird wurde zu zum zur""",
    "French": """a à ai au aux avec bien c ce ces cette d dans de des du elle en est et été il ils
        j je l la le les leur m ma mais me mes mon n ne nous on ont ou par pas plus pour qu que qui
        s sa se ses son sont sur très un une vous votre y""",
    "Spanish": """a al como con cuando de del el en es esta está este ha he la las le lo los me mi
        mis muy más no o para pero por porque puedo que qué se si sin son su sus un una y ya yo""",
    "Portuguese": """a ao as com como da das de do dos e em está eu foi mais mas me meu minha muito
        na no não o os ou para por que se sem seu sua um uma é""",
    "Italian": """a al alla anche che ci come con da dei del della di e gli ha ho i il in la le lo
        ma mi mia mio molto nel non o per più se si sono su un una è""",
    "Dutch": """aan al als bij dan dat de die dit een en er heb heeft het ik in is je kan maar me
        met mijn naar niet nog of om ook op te van voor was wat we wel zijn""",
    "Russian": """а бы был была было в во вы да для до если же за и из или к как ли меня мне мой мы
        на не нет но о он она они от по при с так то у уже что это я""",  # noqa: RUF001
    "Chinese": "的 了 是 在 和 与 也 就 都 而 及 或 我 你 他 她 它 这 那 吗 呢 吧 把 被",
}
_LISTS = [frozenset(words.split()) for words in _BY_LANGUAGE.values()]
SPOKEN = 0.5  # a language counts if its list has this share of the best list's hits


def stop_words(words: Baskets) -> set[str]:
    """Those of these tokens, by the lists of the languages that the rows are written in."""
    held = words.held_items()
    tokens = [str(token) for token in words.items.values[held].tolist()]
    holders = words.matrix().sum(axis=0)[held].tolist()
    hits = [
        sum(n for token, n in zip(tokens, holders, strict=True) if token in each) for each in _LISTS
    ]
    spoken = _LISTS[0].union(
        *(each for each, n in zip(_LISTS, hits, strict=True) if n > SPOKEN * max(hits))
    )
    stems = (
        token.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split("'")[0] for token in tokens
    )
    return {token for token, stem in zip(tokens, stems, strict=True) if stem in spoken}
