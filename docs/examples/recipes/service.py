"""A service that sorts a shop's messages by their words. Usage: python3 service.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

DESKS = {"billing": ["charged", "invoice"], "returns": ["back", "return"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
        desk = next((desk for desk, words in DESKS.items() if any(word in message for word in words)), "delivery")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"result": {"desk": desk}}).encode())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
