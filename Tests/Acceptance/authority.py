"""A private certificate authority, and a way to make one program trust it."""

import subprocess

REQUEST = "openssl req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"


class Authority:
    """Keeps its own certificate in a folder, beside one that it has signed for localhost."""

    def __init__(self, folder):
        self.folder = folder
        self.certificate = folder / "ca.crt"
        for options in (
            f"-subj /CN={folder.name} -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign",
            "-subj /CN=localhost -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key"
            " -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false",
        ):
            command = f"{REQUEST} {options}".split()
            subprocess.run(command, cwd=folder, capture_output=True, check=True)

    def server_flags(self, certificate="server.crt", key="server.key"):
        return ["--tls-cert", self.folder / certificate, "--tls-key", self.folder / key]

    @property
    def trusted(self):
        """Put before a command, it stands in for the system's store, as in docs/client.md."""
        return ["proot", "-b", f"{self.certificate}:/etc/ssl/certs/ca-certificates.crt"]
