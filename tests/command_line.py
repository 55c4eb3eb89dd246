"""Runs `stapes` commands in this process, in a test's own folder."""

from stapes.cli.main import main


def runner(monkeypatch, capsys, folder):
    """Return a function that runs a line, checks its exit status, and returns its output."""
    monkeypatch.chdir(folder)

    def run(line, status=0):
        found = main(line.split())
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.out + printed.err

    return run
