"""Words of which a statement normally picks one: rival tools, and opposites. They show a conflict, and end nothing."""

from __future__ import annotations

from functools import lru_cache

from th_memory_core import settings
from th_memory_core.conflicts.tokens import tokenize

_FAMILIES = """
npm pnpm yarn bun
pip poetry uv pipenv pdm conda
maven gradle bazel
postgres mysql mariadb sqlite mongodb dynamodb oracle mssql cockroachdb firestore
redis memcached valkey
kafka rabbitmq sqs nats pubsub
elasticsearch opensearch meilisearch typesense algolia solr
celery rq arq dramatiq sidekiq bullmq
react vue svelte angular solid
next.js nuxt remix astro sveltekit
redux zustand mobx jotai pinia recoil
django flask fastapi express nestjs fastify rails laravel spring
prisma drizzle typeorm sequelize sqlalchemy
webpack vite rollup esbuild parcel turbopack
jest vitest mocha jasmine
pytest unittest
cypress playwright selenium puppeteer
eslint biome oxlint
prettier biome dprint
black ruff yapf
flake8 ruff pylint
mypy pyright
tailwind bootstrap sass styled-components
moment dayjs date-fns luxon
axios fetch ky
aws gcp azure
vercel netlify heroku cloudflare fly.io
s3 gcs r2 minio
nginx apache caddy traefik haproxy
docker podman
terraform pulumi cloudformation opentofu cdk
github gitlab bitbucket jenkins circleci buildkite
jira linear trello asana
slack discord teams
datadog grafana loki splunk cloudwatch
vim neovim emacs vscode intellij zed
bash zsh fish powershell
windows macos mac linux
ubuntu debian alpine fedora
python javascript typescript java kotlin golang rust ruby php swift dart c# c++
rest graphql grpc soap
json yaml toml xml csv protobuf
bcrypt argon2 argon2id scrypt pbkdf2
snake_case camelcase pascalcase kebab-case
tabs spaces
squash rebase
monorepo polyrepo
thai english chinese japanese ญี่ปุ่น
monday tuesday wednesday thursday friday saturday sunday
single double
main master trunk
light dark มืด สว่าง
short concise brief terse สั้น กระชับ long verbose detailed ยาว ละเอียด
lowercase uppercase
singular plural
absolute relative
named default
ascending descending
sync synchronous async asynchronous
ชา กาแฟ tea coffee
"""
# These contradict each other wherever they stand in the sentence, even as its verb.
_OPPOSITES = """
enable disable
up ขึ้น down ลง
parallel concurrently serial serially sequential sequentially
stateful stateless
true false
public private
include exclude
show hide hidden
accept reject
before after
automatic automatically อัตโนมัติ manual manually มือ
mutable immutable
like prefer love dislike hate
"""


def are_rivals(first: set[str], second: set[str]) -> bool:
    return _meet(_index(_FAMILIES), first, second)


def are_opposites(first: set[str], second: set[str]) -> bool:
    extra = " ".join(settings.extra_opposites())
    return _meet(_index(_OPPOSITES), first, second) or _meet(_index(extra), first, second)


def has_family(candidates: set[str]) -> bool:
    return not _index(_FAMILIES).keys().isdisjoint(candidates)


def _meet(index: dict[str, set[int]], first: set[str], second: set[str]) -> bool:
    return any(index[one] & index[other] for one in first & index.keys() for other in second & index.keys())


@lru_cache(maxsize=4)
def _index(listing: str) -> dict[str, set[int]]:
    """The lines on which each word stands."""
    index: dict[str, set[int]] = {}
    for number, line in enumerate(listing.splitlines()):
        for word in tokenize(line):
            index.setdefault(word, set()).add(number)
    return index
