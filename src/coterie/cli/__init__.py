"""The `coterie` command. It imports nothing heavy until it has work to do."""


def main() -> None:
    from coterie.cli.commands import app

    app(prog_name="coterie")
