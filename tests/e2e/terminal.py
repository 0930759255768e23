"""Runs a program on a terminal of its own."""
import os
import pty
import re
import select
import signal


class Terminal:
    def __init__(self, *command, environment=None):
        self.text = ""
        self.pid, self.device = pty.fork()
        if self.pid == 0:
            try:
                for number in signal.SIGINT, signal.SIGPIPE:
                    signal.signal(number, signal.SIG_DFL)
                os.execvpe(command[0], command,
                           {**os.environ, "TERM": "xterm", **(environment or {})})
            finally:
                os._exit(127)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pid:
            os.killpg(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.device)

    def type(self, keys):
        os.write(self.device, keys.encode())

    def read(self, seconds=60):
        """Add to `text`. Return False if the program has closed the terminal or shown nothing."""
        try:
            more = select.select([self.device], [], [], seconds)[0] and os.read(self.device, 65536)
        except OSError:
            return False
        self.text += (more or b"").decode(errors="replace")
        return bool(more)

    def expect(self, pattern):
        """Wait for the pattern, and forget the text up to its end."""
        while not (found := re.search(pattern, self.text)):
            assert self.read(), self.text
        self.text = self.text[found.end():]
        return found

    def finish(self):
        """Return the exit status, or minus the signal."""
        while self.read():
            pass
        pid, self.pid = self.pid, None
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
