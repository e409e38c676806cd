"""Measures `beacon import --dry-run` of a workbook of sightings, and of one ten times as long."""

import os
import subprocess
import tempfile
from pathlib import Path

from servers import BIN

UUID = "00112233-4455-6677-8899-aabbccddeeff"

with tempfile.TemporaryDirectory() as folder:
    for count in (20_000, 200_000):
        table = Path(folder, f"{count}.csv")
        with table.open("w") as file:
            file.write("uuid,major,minor,lat,lon,rssi,time,name\n")
            for row in range(count):
                # A name for each row, since a workbook keeps its texts apart from its cells.
                file.write(f"{UUID},1,{row % 999},50,10,-70,{1_700_000_000 + row},Heard {row}\n")
        for form in ("xlsx", "ods"):
            profile = f"-env:UserInstallation=file://{folder}/profile"
            convert = ["soffice", profile, "--convert-to", form, "--outdir", folder, str(table)]
            subprocess.run(convert, check=True, capture_output=True)
            command = [BIN / "beacon", "import", table.with_suffix(f".{form}"), "--dry-run"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0 and process.stdout and f"{count} sightings" in process.stdout.read()
            seconds = usage.ru_utime + usage.ru_stime
            print(f"{count:>7} rows, {form:<4} {usage.ru_maxrss / 1_024:5.1f} MiB {seconds:5.1f} s")
