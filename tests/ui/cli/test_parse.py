import json

import pytest
import typer
from typer.testing import CliRunner

from stylecap.errors import InputError
from stylecap.ui.cli.parse import parse

EMPTY = {"objects": [], "attributes": [], "relations": []}


def run(*arguments, stdin=None):
    app = typer.Typer()
    app.command()(parse)
    return CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_entry_for_each_line(tmp_path, encoding):
    (tmp_path / "s").write_bytes("A white goat is on a hill.\r\n\r\n🐐\u2028🐐\n".encode(encoding))
    assert json.loads(run(str(tmp_path / "s"), "--json")) == [
        {
            "text": "A white goat is on a hill.",
            "objects": ["goat", "hill"],
            "attributes": [["goat", "white"]],
            "relations": [["goat", "on", "hill"]],
        },
        {"text": "", **EMPTY},
        {"text": "🐐\u2028🐐", **EMPTY},
    ]


def test_standard_input_and_plain_output():
    assert run("-", stdin="a goat on a hill").splitlines() == [
        "a goat on a hill",
        "  objects     goat, hill",
        "  relations   goat -> on -> hill",
    ]
    assert json.loads(run("-", "--json", stdin="")) == []


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: No such file"):
        run(str(tmp_path / "gone"))
    (tmp_path / "s").write_bytes(b"a goat\n" + "собака бежит".encode("cp1251"))
    with pytest.raises(InputError, match="line 2: not UTF-8"):
        run(str(tmp_path / "s"))


def test_a_chinese_file_in_gbk_gets_the_chinese_parser(tmp_path):
    (tmp_path / "s").write_bytes("两只狗在草地上\n".encode("gbk"))
    (found,) = json.loads(run(str(tmp_path / "s"), "--json"))
    assert (found["attributes"], found["relations"]) == ([["狗", "2"]], [["狗", "在 上", "草地"]])
