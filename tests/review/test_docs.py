"""The reference pages against the code that they describe."""

import contextlib
import re
from pathlib import Path

import click
import pytest
from pydantic import BaseModel
from review.lead import paper, write_table

from turkscreen.cli import main
from turkscreen.reports.tables import TABLES
from turkscreen.settings import Settings, parse_toml, setting_names, validate

DOCS = Path(__file__).resolve().parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text("utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def documented_defaults():
    defaults, prefix = {}, ""
    for line in page("settings").splitlines():
        if table := re.fullmatch(r"## `\[+(\w+)\]+`", line):
            defaults[table[1]], prefix = "", f"{table[1]}."
        elif row := re.match(r"\| `(\w+)` \| (.*?) \|", line):
            defaults[prefix + row[1]] = row[2]
    return defaults


def test_every_setting_is_documented_with_its_default():
    defaults = documented_defaults()
    assert set(defaults) == set(setting_names(Settings))
    least = validate(Settings, parse_toml(example("settings", "toml"), "docs"), "docs")
    for name, default in defaults.items():
        if default.startswith("`"):
            table_name, key = name.split(".")
            table = getattr(least, table_name)
            table = table if isinstance(table, BaseModel) else table[0]
            stated = parse_toml(f"{key} = {default.strip('`')}", "docs")
            assert validate(type(table), table.model_dump() | stated, "docs") == table, name


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help_and_is_documented_with_its_options(newcomer, name):
    command = main.commands[name]
    assert command.help.split("\n")[0] in " ".join(newcomer(name, "--help").stdout.split())
    [usage] = re.findall(rf"^\| `{name}\b(.*?)`", page("commands"), re.MULTILINE)
    for option in (p for p in command.params if isinstance(p, click.Option)):
        assert option.help, option.name
        assert option.opts[0] in usage


def test_every_column_and_status_key_is_documented(lead):
    status = lead.status()
    names = {*status, *status["papers"], *status["money"], *status["criteria"][0]}
    for table in TABLES:
        header = lead("export", "--what", table).stdout.splitlines()[0]
        names.update(re.sub("adults|mice", "<criterion>", header).split(","))
    assert names - set(re.findall(r"`([\w<>]+)`", page("outputs"))) == set()


def test_the_python_example_runs(lead, tmp_path, capsys):
    lead.folder.rename(tmp_path / "my-review")
    (tmp_path / "my-review" / "gold.csv").rename(tmp_path / "gold.csv")
    write_table(tmp_path / "papers.csv", [paper("p6")])
    with contextlib.chdir(tmp_path):
        exec(example("outputs", "python"), {})
    assert re.fullmatch(r"\d+ excluded for [1-9]\d* cents\n", capsys.readouterr().out)
    assert "Study-p6" in (tmp_path / "decisions.csv").read_text()
