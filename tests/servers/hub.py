"""The part of the Hub's API that pushing and loading use."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "hf_onlyForTheLoopbackHub"
_LICENSES = ("apache-2.0", "mit", "cc-by-4.0", "cc-by-sa-4.0", "cc0-1.0", "other", "unknown")
_WIDGET_OUTPUT_KEYS = ({"label", "score"}, {"answer", "score"}, {"text"}, {"url"})


def list_card_errors(card):
    metadata = yaml.safe_load(card.split("---\n")[1]) if card.startswith("---\n") else {}
    if metadata.get("license", "mit") not in _LICENSES:
        yield f'"license" must be one of [{", ".join(_LICENSES)}]'
    if not re.fullmatch("[a-z]{2,3}|multilingual", metadata.get("language", "en")):
        yield '"language" must be an ISO 639 code'
    for example in metadata.get("widget", ()):
        output = example.get("output", [])
        if any(set(item) not in _WIDGET_OUTPUT_KEYS for item in (output if isinstance(output, list) else [output])):
            yield '"widget.output" does not match any of the allowed types'


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=dict)
    commits: list = field(default_factory=list)
    # The earlier states, by tag.
    tags: dict = field(default_factory=dict)

    @classmethod
    def from_directory(cls, directory, private=True):
        files = (file for file in directory.rglob("*") if file.is_file())
        return cls(private, {file.relative_to(directory).as_posix(): file.read_bytes() for file in files})

    def find_revision(self, name):
        return next((repo for tag, repo in [("main", self), *self.tags.items()] if name in (tag, repo.sha)), None)

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class MockHub:
    def __init__(self):
        self.repos, self.blobs, self.payloads, self.paths = {}, {}, [], []
        self.url, self.rejects_commits = None, False

    def __call__(self, method, target, headers, request_content):
        self.payloads.append(request_content)
        path = unquote(urlsplit(target).path)
        if method == "PUT":
            self.blobs[path.rpartition("/")[2]] = request_content
            return 200, b"", {}
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, {"error": "Invalid credentials"}, {}
        if path == "/api/validate-yaml":
            errors = [{"message": message} for message in list_card_errors(json.loads(request_content)["content"])]
            return 400 if errors else 200, {"errors": errors, "warnings": []}, {}
        if path == "/api/repos/create":
            return self._create_repo(json.loads(request_content))
        match = re.fullmatch(r"(?:/api)?(?:/(model|dataset|space)s)?/([^/]+/[^/]+?)(?:\.git)?(?:/([^/]+)(.*))?", path)
        if not match or not (repo := self.repos.get((match[1] or "model", match[2]))):
            return 404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}
        subpath = "/".join((match[4] or "").split("/")[2:])
        self.paths.append(path)
        if match[3] in ("resolve", "revision", "tree", "paths-info") and not (
            repo := repo.find_revision(match[4].split("/")[1])
        ):
            return 404, {"error": "Revision not found"}, {"X-Error-Code": "RevisionNotFound"}
        return self._handle_repo_request(repo, match[2], match[3], subpath, urlsplit(target).query, request_content)

    def _handle_repo_request(self, repo, repo_id, action, subpath, query, request_content):
        match action:
            case None | "revision":
                siblings = [{"rfilename": name} for name in repo.files]
                return 200, {"id": repo_id, "private": repo.private, "sha": repo.sha, "siblings": siblings}, {}
            case "auth-check":
                return 200, {}, {}
            case "tree":
                return self._list_tree(repo, subpath, parse_qs(query).get("recursive", [""])[0].lower())
            case "paths-info":
                requested_paths = parse_qs(request_content.decode())["paths"]
                _, entries, _ = self._list_tree(repo, "", "true")
                return 200, [entry for entry in entries if entry["path"] in requested_paths], {}
            case "resolve" if subpath in repo.files:
                etag = hashlib.sha1(repo.files[subpath]).hexdigest()
                return 200, repo.files[subpath], {"ETag": f'"{etag}"', "X-Repo-Commit": repo.sha}
            case "preupload":
                modes = {True: "lfs", False: "regular"}
                files = [
                    {
                        "path": file["path"],
                        "uploadMode": modes[file["path"].endswith((".safetensors", ".parquet", ".onnx"))],
                    }
                    for file in json.loads(request_content)["files"]
                ]
                return 200, {"files": [file | {"shouldIgnore": False} for file in files]}, {}
            case "info":
                objects = json.loads(request_content)["objects"]
                uploads = [o | {"actions": {"upload": {"href": f"{self.url}/blobs/{o['oid']}"}}} for o in objects]
                return 200, {"transfer": "basic", "objects": uploads}, {}
            case "commit":
                return self._apply_commit(repo, repo_id, request_content)
        return 404, {"error": "Entry not found"}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repo.sha}

    def _create_repo(self, request):
        repo_type, name = request.get("type") or "model", f"{request['organization'] or 'me'}/{request['name']}"
        url = f"{self.url}/{f'{repo_type}s/' * (repo_type != 'model')}{name}"
        if repo_type == "space" and request.get("sdk") not in ("static", "gradio"):
            return 400, {"error": "A Space needs an sdk"}, {}
        if (repo_type, name) in self.repos:
            return 409, {"error": "You already created this repo", "url": url}, {}
        self.repos[repo_type, name] = Repo(bool(request.get("private")) or request.get("visibility") == "private")
        return 200, {"url": url}, {}

    def _list_tree(self, repo, directory, recursive):
        entries = {}
        for name, content in repo.files.items():
            parts = name.split("/")
            entries |= {"/".join(parts[:depth]): {"type": "directory"} for depth in range(1, len(parts))}
            entries[name] = {"type": "file", "size": len(content)}
        if directory and directory not in entries:
            return 404, {"error": "Entry not found"}, {"X-Error-Code": "EntryNotFound"}
        listing = [
            entry | {"path": name, "oid": hashlib.sha1(repo.files.get(name, b"")).hexdigest()}
            for name, entry in entries.items()
            if name.rpartition("/")[0] == directory
            or (recursive == "true" and name.startswith(directory) and name != directory)
        ]
        return 200, listing, {}

    def _apply_commit(self, repo, name, request_content):
        if self.rejects_commits:
            return 403, {"error": "Storage is full"}, {}
        for line in map(json.loads, request_content.splitlines()):
            value = line["value"]
            match line["key"]:
                case "header":
                    repo.commits.append(value["summary"])
                case "file":
                    repo.files[value["path"]] = base64.b64decode(value["content"])
                    self.payloads.append(repo.files[value["path"]])
                case "lfsFile":
                    repo.files[value["path"]] = self.blobs[value["oid"]]
                case "deletedFile":
                    del repo.files[value["path"]]
        return 200, {"commitUrl": f"{self.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha}, {}
