import pytest

from prgate.facts import find_facts
from prgate.languages import role_of
from tests.fakes.snapshot import change_of

KINDS = {
    "sensitive_path": """
        .github/workflows/ci.yml .github/actions/setup/run.sh action.yml tools/lint/action.yaml CODEOWNERS
        .github/CODEOWNERS docs/CODEOWNERS .github/prgate.toml .gitlab-ci.yml .circleci/config.yml
        Jenkinsfile .GitHub/Workflows/ci.yml
    """,
    "autorun_file": """
        .vscode/tasks.json web/.vscode/settings.json app.code-workspace .devcontainer/Dockerfile
        .devcontainer.json .husky/pre-commit .githooks/post-merge .pre-commit-config.yaml lefthook.yml
        .envrc .claude/settings.json .claude/commands/ship.md .gemini/settings.json .cursor/hooks.json
        .mcp.json .claude .idea/runConfigurations/app.xml
    """,
    "auth_path": """
        src/auth/views.py oauth2.go app/LoginController.java lib/JWTDecoder.cs user_permissions.rb
        reset-password.tsx OAuth2Client.kt security/policy.ts auth0.js authentication.py
    """,
    "migration": """
        app/migrations/0002_x.py db/migrate/1_x.rb alembic/versions/a.py sql/V1_2__x.sql
        Data/Migrations/Init.cs schema/1.up.sql
    """,
    None: """
        AUTHORS author.py authority.go blogin.py permissive.rs immigration.py SECURITY.md docs/migration.md
        locales/de/auth.json icons/login.svg .github/dependabot.yml .github/ISSUE_TEMPLATE/bug.yml
        src/workflows/ci.yml transaction.yml .vscode/extensions.json src/hooks/useTasks.ts
        src/cursor/settings.json CLAUDE.md
    """,
}


@pytest.mark.parametrize(
    ("kind", "path"), [(kind, path) for kind, paths in KINDS.items() for path in paths.split()]
)
def test_a_path_gives_its_fact_when_it_is_added_changed_or_deleted(kind, path):
    for before, after in ((None, "a\n"), ("a\n", "b\n"), ("a\n", None)):
        facts = find_facts(change_of({path: before}, {path: after}))
        assert [(fact.kind, fact.path) for fact in facts] == ([(kind, path)] if kind else [])


def test_both_names_of_a_rename_count(repo):
    change = repo.propose(
        {".github/workflows/ci.yml": "on: push\n", "run.sh": "make\n"},
        {".github/workflows/ci.yml": None, "ci.yml": "on: push\n", "run.sh": None, ".husky/a\nb": "make\n"},
    )
    assert {file.status for file in change.files} == {"renamed"}
    assert {(fact.kind, fact.path) for fact in find_facts(change)} == {
        ("sensitive_path", ".github/workflows/ci.yml"),
        ("autorun_file", ".husky/a\nb"),
    }


@pytest.mark.parametrize(
    ("text", "line", "detail"),
    [
        ("select 1;\nALTER TABLE users\n  DROP email;", 2, "destructive: drops data"),
        ("truncate users;", 1, "destructive: drops data"),
        ("migrations.RemoveField('user', 'email')", 1, "destructive: drops data"),
        ("def upgrade():\n    op.drop_column('users', 'email')", 2, "destructive: drops data"),
        ("def down\nend\ndef up\n  remove_column :users, :email\nend", 4, "destructive: drops data"),
        ("migrationBuilder.DropTable(name: x);", 1, "destructive: drops data"),
        ("UPDATE users\nSET email = lower(email);", 1, "destructive: rewrites data"),
        ("change_column :users, :email, :text", 1, "destructive: rewrites data"),
        ("def downgrade():\n    op.drop_table('users')", None, "a migration, added"),
        ("-- +goose Down\nDROP TABLE users;", None, "a migration, added"),
        ("public function down()\n{\n    Schema::dropIfExists('users');\n}", None, "a migration, added"),
        (
            "-- never drop table users\nALTER TABLE a DROP CONSTRAINT b;\nDROP INDEX c;",
            None,
            "a migration, added",
        ),
        (
            "ALTER TABLE a ALTER COLUMN b DROP NOT NULL, ADD c int ON DELETE CASCADE;",
            None,
            "a migration, added",
        ),
    ],
)
def test_a_migration_says_when_its_way_up_loses_data(text, line, detail):
    (fact,) = find_facts(change_of({}, {"migrations/1": text + "\n"}))
    assert (fact.line, fact.detail) == (line, detail)


ROLES = {
    "docs": """
        README.md LICENSE CHANGELOG.txt docs/guide.rst docs/notes.txt docs/shot.png pkg/CONTRIBUTING.md
        .github/PULL_REQUEST_TEMPLATE.md .github/ISSUE_TEMPLATE/bug.md .changeset/one.md docs/spec/wire.md
    """,
    "code": """
        docs/conf.py docs/Makefile docs/page.mdx docs/index.html docs/logo.svg docs/CMakeLists.txt
        CMakeLists.txt words.txt README.sh license.py docs/CODEOWNERS mkdocs.yml setup.py build.gradle
        AGENTS.md pkg/CLAUDE.md CLAUDE.local.md GEMINI.md .cursorrules .cursor/rules/a.mdc .clinerules/a.md
        .github/copilot-instructions.md .github/agents/a.md .github/workflows/triage.md a/review.prompt.md
        skills/pdf/reference.md pdf/SKILL.md prompts/system.md .claude/package.json .junie/guidelines.md
    """,
    "manifest": """
        package.json pyproject.toml go.mod Gemfile requirements.txt docs/requirements.txt
        requirements/dev.txt tests/requirements-dev.in constraints.txt
    """,
    "lockfile": "package-lock.json web/yarn.lock uv.lock go.sum Cargo.lock",
    "test": "tests/data.json test_a.py conftest.py a.spec.ts a_test.go src/test/A.java App.Tests/A.cs",
}


@pytest.mark.parametrize(
    ("role", "path"), [(role, path) for role, paths in ROLES.items() for path in paths.split()]
)
def test_nothing_that_runs_or_steers_an_agent_has_a_gentler_role(role, path):
    assert role_of(path) == role
