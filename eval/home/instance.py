"""A mock of Home Assistant's WebSocket API, on loopback.

The envelope follows the developers' documentation. The registries' and the conversation's commands
are not documented there, so their replies follow the source of release 2026.12.
"""

import contextlib
import json
import threading
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

HOUSE = tomllib.loads(Path(__file__).with_name("house.toml").read_text("utf-8"))
TOKEN = "a-long-lived-token"


@dataclass
class Mock:
    """`entities` has each id's name, `aliases` its entry in the registry, if it has one."""

    language: str
    entities: dict[str, str]
    areas: dict[str, list[str]] = field(default_factory=dict)
    floors: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, list[str | None]] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)
    triggers: list[str] = field(default_factory=list)
    token: str = TOKEN

    @classmethod
    def of_house(cls, language: str) -> "Mock":
        house = HOUSE[language]
        things = (thing.split(":") for thing in house["things"])
        named = [(domain, f"{area} {name}") for name, domain in things for area in house["areas"]]
        entities = {f"{domain}.thing_{n}": name for n, (domain, name) in enumerate(named)}
        places = ({name: [] for name in house[kind]} for kind in ("areas", "floors"))
        return cls(language, entities, *places, {key: [None] for key in entities})

    @contextlib.contextmanager
    def running(self, port: int = 0) -> Iterator[str]:
        """Yield the address."""
        with serve(self._talk, "127.0.0.1", port) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"

    def results(self, entity_ids: list[str]) -> dict[str, Any]:
        """Return what each command gives."""
        shown = {key: {"conversation": True} for key in self.entities.keys() - self.hidden}
        shown |= {key: {"cloud.alexa": True} for key in self.hidden}
        states = [
            {"entity_id": key, "state": "off", "attributes": {"friendly_name": name}}
            for key, name in self.entities.items()
        ]
        entries = {key: {"name": None, "aliases": own} for key, own in self.aliases.items()}
        places = {
            f"config/{kind}_registry/list": [{"name": n, "aliases": a} for n, a in named.items()]
            for kind, named in {"area": self.areas, "floor": self.floors}.items()
        }
        return places | {
            "get_config": {"language": self.language, "version": "2026.12.4"},
            "get_states": states,
            "homeassistant/expose_entity/list": {"exposed_entities": shown},
            "config/entity_registry/get_entries": {key: entries.get(key) for key in entity_ids},
            "conversation/sentences/list": {"trigger_sentences": self.triggers},
        }

    def _talk(self, peer: ServerConnection) -> None:
        def send(**message: Any) -> None:
            peer.send(json.dumps(message))

        with contextlib.suppress(ConnectionClosed):
            assert peer.request and peer.request.path == "/api/websocket"
            send(type="auth_required", ha_version="2026.12.4")
            if json.loads(peer.recv()) != {"type": "auth", "access_token": self.token}:
                send(type="auth_invalid", message="Invalid access token or password")
                return
            send(type="auth_ok", ha_version="2026.12.4")
            last = 0
            for asked in map(json.loads, peer):
                results, number = self.results(asked.get("entity_ids", [])), asked["id"]
                if number > last and asked["type"] in results:
                    send(id=number, type="result", success=True, result=results[asked["type"]])
                else:
                    error = {"code": "unknown_command", "message": "Unknown command."}
                    send(id=number, type="result", success=False, error=error)
                last = number
