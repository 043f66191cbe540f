"""HTTP on one kept-alive connection.

http.client takes about as long over a request as Nomad does, and that would count against the peer.
"""
import re
import socket

LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


def request(method: str, path: str, body: str = "") -> bytes:
    data = body.encode()
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
    return head.encode() + data


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = b""

    def receive(self) -> None:
        if not (data := self.socket.recv(65536)):
            raise ConnectionError("the peer closed the connection")
        self.unread += data

    def take_until(self, end: bytes) -> bytes:
        while end not in self.unread:
            self.receive()
        taken, _, self.unread = self.unread.partition(end)
        return taken

    def take(self, size: int) -> bytes:
        while len(self.unread) < size:
            self.receive()
        taken, self.unread = self.unread[:size], self.unread[size:]
        return taken

    def take_chunks(self) -> bytes:
        body = b""
        while size := int(self.take_until(b"\r\n"), 16):
            body += self.take(size + 2)[:-2]
        self.take(2)
        return body

    def exchange(self, message: bytes) -> bytes:
        """Returns the body of the answer, which must be a success."""
        self.socket.sendall(message)
        head = self.take_until(b"\r\n\r\n")
        length = LENGTH.search(head)
        body = self.take(int(length[1])) if length else self.take_chunks()
        if head[9:12] != b"200":
            raise ConnectionError(f"HTTP {head[9:12].decode()}: {body.decode()}")
        return body
