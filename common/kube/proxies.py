"""Which proxy leads to a server, by Go's rules."""

import ipaddress
from collections.abc import Mapping

from kubernetes.client.rest import should_bypass_proxies
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from common.kube.kubeconfig import KubeconfigError

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


def proxy_for(server: Url, proxy_url: str, environment: Mapping[str, str]) -> Url | None:
    """A kubeconfig's proxy-url always holds. The environment's is not used for loopback."""
    if proxy_url:
        return _parse("proxy-url", proxy_url)
    variable = f"{server.scheme}_proxy".upper()
    named = _either_case(environment, variable)
    if not named or _is_exempt(server, _either_case(environment, "NO_PROXY")):
        return None
    return _parse(variable, named)


def with_port(url: Url) -> Url:
    return url._replace(port=url.port or _PORTS[url.scheme or ""])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _either_case(environment: Mapping[str, str], name: str) -> str:
    return environment.get(name) or environment.get(name.lower(), "")


def _is_exempt(server: Url, no_proxy: str) -> bool:
    host = (server.host or "").strip("[]")
    # To Go, ".example.com" and "*.example.com" mean the subdomains and not the domain itself.
    entries = (each.strip().lower().replace("*.", ".") for each in no_proxy.split(","))
    kept = ",".join(each for each in entries if each.partition(":")[0] != f".{host}")
    return is_loopback(host) or should_bypass_proxies(with_port(server).url, kept)


def _parse(source: str, text: str) -> Url:
    try:
        url = parse_url(text if "://" in text else f"http://{text}")
    except LocationParseError:
        url = Url()
    if url.scheme not in _PORTS or not url.host:
        # The value may hold a password, so it is not shown.
        raise KubeconfigError(
            f"{source} is no proxy's address; write it like http://host:3128, "
            "https://host:3129 or socks5://host:1080"
        )
    return with_port(url)
