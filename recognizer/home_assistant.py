"""What a Home Assistant instance can be told: its names and sentences, by its WebSocket API."""

import contextlib
import json
import logging
import re
import socket
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import hassil
import msgspec
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from recognizer.errors import RecognizerError
from recognizer.grammar import Grammar
from recognizer.grammar.faults import Faults
from recognizer.grammar.loading import sound_grammar
from recognizer.grammar.notations.templates import built_in, read_templates
from recognizer.runtime.records import DAMAGE

PATIENCE = 10.0  # seconds, for each reply
LARGEST_REPLY = 64 << 20  # bytes
MOST_NAMES = 5_000  # of entities, areas and floors, with their aliases
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
# The library would log each message at the level of debugging, and the token is in one.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL + 1)


class Home(NamedTuple):
    """An instance's language, its lists as hassil's YAML has them, and its sentence triggers."""

    language: str
    lists: dict[str, Any]
    triggers: list[str]

    def grammar(self, files: Sequence[Path] = ()) -> Grammar:
        """Return the built-in templates with these names and triggers, and some custom files."""
        if not (templates := built_in(self.language)):
            raise RecognizerError(f"Home Assistant has no sentences in '{self.language}'")
        templates["lists"] = templates.get("lists", {}) | self.lists
        if self.triggers:  # Every list in a trigger is a wildcard.
            names = re.findall(r"\{([^:}]+)", " ".join(self.triggers))
            data = {"sentences": self.triggers, "lists": {n: {"wildcard": True} for n in names}}
            templates["intents"]["SentenceTrigger"] = {"data": [data]}
        faults = Faults(warns=False)
        return sound_grammar([read_templates(files, faults, templates)], None, faults)


class _Named(msgspec.Struct):
    """An area, a floor or an entity. Among an entity's aliases, None stands for its own name."""

    name: str | None = None
    aliases: list[str | None] = []


class Instance:
    """The Home Assistant at an address."""

    def __init__(self, url: str) -> None:
        with contextlib.suppress(ValueError):
            if (address := urlsplit(url)).scheme in _PORTS and address.hostname:
                self._host = address.hostname, address.port or _PORTS[address.scheme]
                path = address.path if "websocket" in address.path else "/api/websocket"
                self._uri = f"{address.scheme.replace('http', 'ws')}://{address.netloc}{path}"
                return
        raise RecognizerError("write the address as in http://homeassistant.local:8123")

    def home(self, token: str) -> Home:
        """Ask it. The socket is opened here, so that no proxy or redirection gets the token."""
        place, asked = "Home Assistant at {}:{}".format(*self._host), ["the greeting"]

        def send(**message: Any) -> dict[str, Any]:
            asked.append(message["type"])
            peer.send(json.dumps(message))
            return msgspec.json.decode(peer.recv(PATIENCE))

        def ask(command: str, kind: Any, **fields: Any) -> Any:
            if not (reply := send(id=len(asked), type=command, **fields))["success"]:
                is_old = reply["error"]["code"] == "unknown_command"
                fix = "update it" if is_old else "give an administrator's token"
                raise RecognizerError(f"{place} refuses {command}; {fix}")
            return msgspec.convert(reply["result"], kind)

        try:
            with (
                socket.create_connection(self._host, PATIENCE) as sock,
                connect(self._uri, sock=sock, max_size=LARGEST_REPLY, logger=_UNHEARD) as peer,
            ):
                peer.recv(PATIENCE)
                if send(type="auth", access_token=token)["type"] != "auth_ok":
                    raise RecognizerError(f"{place} refuses the token")
                return _home(ask)
        except (OSError, WebSocketException) as error:
            cause = getattr(error, "strerror", None) or str(error).replace(token, "…")
            raise RecognizerError(f"{place} can't be reached: {cause}") from None
        except DAMAGE:
            raise RecognizerError(f"{place} doesn't answer {asked[-1]} as its API says") from None


def _home(ask: Callable[..., Any]) -> Home:
    lists = {"name": {"values": list(_entities(ask))}}
    for kind in ("area", "floor"):
        places = ask(f"config/{kind}_registry/list", list[_Named])
        # As in Home Assistant, an area's alias is its own value, but a floor's is not.
        names = ((n, n if kind == "area" else p.name) for p in places for n in (p.name, *p.aliases))
        lists[kind] = {"values": [_value(name, out) for name, out in names if name.strip()]}
    if (count := sum(len(each["values"]) for each in lists.values())) > MOST_NAMES:
        problem = f"Home Assistant has {count:,} names, over the limit of {MOST_NAMES:,}"
        raise RecognizerError(f"{problem}; expose fewer entities to Assist")
    triggers = ask("conversation/sentences/list", dict[str, list[str]])["trigger_sentences"]
    return Home(ask("get_config", dict)["language"].strip(), lists, triggers)


def _entities(ask: Callable[..., Any]) -> Iterator[dict[str, Any]]:
    """Yield each exposed name. Where aliases can stand for the own name, that may be left out."""
    exposed = ask("homeassistant/expose_entity/list", dict)["exposed_entities"]
    states = {each["entity_id"]: each["attributes"] for each in ask("get_states", list)}
    ids = sorted(key for key in states if exposed.get(key, {}).get("conversation"))
    entries = ask("config/entity_registry/get_entries", dict[str, _Named | None], entity_ids=ids)
    implied = [None] * all(None not in entry.aliases for entry in entries.values() if entry)
    for key in ids:
        (domain, _, plain), attributes = key.partition("."), states[key]
        own = attributes.get("friendly_name") or plain.replace("_", " ")
        context = {"domain": domain} | {k: attributes[k] for k in {"device_class"} & {*attributes}}
        aliases = implied + entry.aliases if (entry := entries.get(key)) else [None]
        names = (str(own if alias is None else alias) for alias in aliases)
        yield from (_value(name, name) | {"context": context} for name in names if name.strip())


def _value(name: str, out: str) -> dict[str, Any]:
    """A name is no template, whatever brackets it has."""
    said = re.sub(r"[][(){}<>|;\\]", r"\\\g<0>", name) if hassil.is_template(name) else name
    return {"in": said.strip(), "out": out.strip()}
