"""The commands of docs/fleet.md, run in order on a building of five floors."""

import csv
import re
import shlex

import openpyxl
from receiver import Receiver
from servers import CHECKOUT, eventually
from test_history import UUID, hear, name, value

CHAT = "https://chat.example.org/hooks/abc"


def write_workbook(file):
    book = openpyxl.Workbook()
    book.remove(book["Sheet"])
    sheet = book.create_sheet("Beacons")
    sheet.append(["UUID", "Major", "Minor", "Name", "Floor", "X (m)", "Y (m)", "Room"])
    for n in range(1, 51):
        sheet.append([UUID, 1, n, "Pharmacy" if n == 1 else f"Door {n}", n % 5, n, 4, f"R{n}"])
    book.save(file)


def spoil(file):
    with file.open(newline="") as text:
        rows = list(csv.DictReader(text))
    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, rows[0])
        writer.writeheader()
        writer.writerows(row | {"property.Room": "oops"} for row in rows)


def test_a_new_user_can_follow_it(server, tmp_path):
    write_workbook(tmp_path / "fleet.xlsx")
    page = (CHECKOUT / "docs/fleet.md").read_text()
    said = {}
    with Receiver() as chat:
        for line in re.findall(r"^beacon (.*)", page, re.MULTILINE):
            words = shlex.split(line.replace(CHAT, chat.url), comments=True)
            if words[0] == "health":
                hear(server, 1, latitude=48.13, longitude=11.55, battery=4)
            if words[:2] == ["import", "fleet.csv"]:
                spoil(tmp_path / "fleet.csv")
            said[words[0]] = server.beacon(*words, cwd=tmp_path).stdout
        eventually(lambda: chat.attempts)
    assert b"Pharmacy" in chat.attempts[0].body
    assert re.search("Pharmacy.*low battery", said["health"])
    assert said["edit-all"] == "Edited 10 beacons.\n"
    assert said["undo"] == "Undid 51 changes.\n"
    assert value(server, 900)["properties"] == {"Room": "R1", "mount": "ceiling"}
    assert value(server, 2)["properties"] == {"Room": "R2", "ward": "Maternity"}
    assert name(900) in server.beacon("show", "Pharmacy").stdout
