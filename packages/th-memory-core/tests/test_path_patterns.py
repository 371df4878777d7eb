import pytest

from th_memory_core.repository.path_patterns import matches, relative


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("vendor/", "vendor/a.go lib/vendor/x/a.go", "vendor vendors/a.go"),
        ("vendor", "vendor vendor/a.go lib/vendor/a.go", "my-vendor/a.go"),
        ("/vendor", "vendor/a.go", "lib/vendor/a.go"),
        ("./vendor/", "vendor/a.go", "lib/vendor/a.go"),
        ("vendor/**", "vendor/a.go vendor/x/a.go", "vendor lib/vendor/a.go"),
        ("*.sql", "a.sql db/1.sql", "a.sqlite sql"),
        ("src/*.ts", "src/a.ts", "src/x/a.ts lib/src/a.ts"),
        ("src/**/*.{ts,tsx}", "src/a.ts src/x/y/a.tsx", "src/a.js a.ts"),
        ("**/gen/*_pb2.py", "gen/a_pb2.py x/gen/a_pb2.py", "gen/a.py"),
        ("v[0-9]/?.md", "v1/a.md", "vx/a.md v1/ab.md"),
        ("[!a]*.c", "b.c", "a.c"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/id/page.tsx"),
        ("src\\gen\\", "src/gen/a.cs src\\gen\\a.cs", "src/a.cs"),
        ("เอกสาร/", "เอกสาร/ก.md", "ก.md"),
        ("*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaab", "a" * 200),
    ],
)
def test_a_pattern_reads_as_in_gitignore(pattern, inside, outside):
    assert [path for path in f"{inside} {outside}".split() if matches([pattern], path)] == inside.split()


def test_a_later_pattern_makes_an_exception():
    assert [matches(["db/", "!db/seeds/"], path) for path in ("db/a.sql", "db/seeds/a.sql")] == [True, False]


def test_a_folder_is_inside_its_own_pattern():
    assert all(matches([pattern], "web/src", is_folder=True) for pattern in ("web/", "web/src/", "web/src/**"))
    assert not matches(["web/src/**"], "web", is_folder=True)


@pytest.mark.parametrize(
    ("path", "root", "directory", "expected"),
    [
        ("/shop/src/a.py", "/shop", None, "src/a.py"),
        ("../db/a.sql", "/shop", "/shop/src", "db/a.sql"),
        ("/shop", "/shop/", None, ""),
        ("/shop2/a.py", "/shop", None, None),
        ("../a.py", "/shop", None, None),
        ("c:\\Shop\\Src\\a.cs", "C:\\shop", None, "Src/a.cs"),
        (".\\gen\\a.cs", "C:\\shop", "C:\\shop\\src", "src/gen/a.cs"),
        ("D:\\shop\\a.cs", "C:\\shop", None, None),
    ],
)
def test_a_tools_path_is_spelled_from_the_root(path, root, directory, expected):
    assert relative(path, root, directory) == expected
