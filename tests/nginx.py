"""nginx on the loopback address, giving one fixed chat reply: a server that is never the limit."""

import json
import socket
import subprocess
from contextlib import contextmanager, suppress

from harness import free_ports, wait_until

REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "fixed",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Paris."}}
    ],
    "usage": {"prompt_tokens": 12, "completion_tokens": 2, "total_tokens": 14},
}
CONFIG = """\
{modules}
daemon off;
master_process off;
pid nginx.pid;
worker_rlimit_nofile 16384;
events {{ worker_connections 16000; }}
http {{
  log_format brief '$server_protocol $connection';
  access_log {log};
  client_body_temp_path body;
  keepalive_requests 10000000;
  default_type application/json;
  server {{
    listen 127.0.0.1:{port} backlog=4096 {listen};
    location / {{ {answer} }}
  }}
}}
"""


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def nginx(folder, latency=0, tls=False):
    """Gives the API's root. With `tls` it speaks HTTP/2, and writes cert.pem and access.log."""
    [port] = free_ports(1)
    reply = f"'{json.dumps(REPLY)}';"
    if tls:
        request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem"
        request += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    config = CONFIG.format(
        modules="load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;" if latency else "",
        log="access.log brief" if tls else "off",
        port=port,
        listen="ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem" if tls else "",
        answer=f"echo_read_request_body; echo_sleep {latency}; echo {reply}"
        if latency
        else f"return 200 {reply}",
    )
    (folder / "nginx.conf").write_text(config)
    server = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
    try:
        wait_until(lambda: is_listening(port))
        yield f"http{'s' * tls}://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()
