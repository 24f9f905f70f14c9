"""Check runs, commit statuses, and the policies for workflows."""

from tests.fakes.github import shapes
from tests.fakes.github.api_git import commit_at
from tests.fakes.github.routing import REPO, Refusal, Reply, found, invalid, route


def _checked(request):
    fields = request.json
    if not request.token.app:
        raise Refusal(403, "You must authenticate via a GitHub App.")
    if fields.get("status") == "completed" and not fields.get("conclusion"):
        raise Refusal(422, "Invalid request.\n\nconclusion wasn't supplied.")
    if output := fields.get("output"):
        if not {"title", "summary"} <= output.keys():
            raise Refusal(422, "Invalid request.\n\ntitle and summary are required.")
        if any(len(output.get(key, "").encode()) > 65_535 for key in ("summary", "text")):
            raise invalid("summary exceeds a maximum bytesize of 65535")
        notes = output.get("annotations", [])
        if len(notes) > 50 or any(len(n.get("title", "")) > 255 or len(n["message"]) > 65_536 for n in notes):
            raise invalid("annotations are too many or too long")
    return fields


def _apply(request, run, fields):
    output = fields.get("output", {})
    vars(run).update({key: output[key] for key in ("title", "summary", "text") if key in output})
    vars(run).update({key: fields[key] for key in ("external_id", "details_url") if key in fields})
    run.annotations += output.get("annotations", [])
    if fields.get("conclusion"):
        request.repo.complete(run, fields["conclusion"])
    elif run.status != "completed":  # a completed run silently stays so
        run.status = fields.get("status", run.status)
    return shapes.check_run(run)


@route("POST", REPO + "/check-runs", "checks")
def create_run(request):
    if not request.json:
        raise Refusal(422, "Invalid request.\n\nname and head_sha weren't supplied.")
    fields = _checked(request)
    run = request.repo.new_run(request.token.app, commit_at(request, fields["head_sha"]).sha, fields["name"])
    return Reply(201, _apply(request, run, fields))


@route("PATCH", REPO + "/check-runs/{check_run_id}", "checks")
def update_run(request, run_id):
    fields = _checked(request)
    run = found(next((run for run in request.repo.check_runs if run.id == int(run_id)), None))
    if run.app.id != request.token.app.id:
        raise Refusal(403, "Invalid app_id: the check run belongs to another App")
    return _apply(request, run, fields)


@route("GET", REPO + "/commits/{ref}/check-runs", "checks")
def runs(request, ref):
    sha, query = commit_at(request, ref).sha, request.query
    listed = [r for r in request.repo.runs_as_read(sha) if query.get("check_name", r.name) == r.name]
    if query.get("filter", "latest") == "latest":
        listed = list({(run.name, run.app.id): run for run in listed}.values())
    return request.page(listed[::-1], shapes.check_run, "check_runs")


@route("POST", REPO + "/statuses/{sha}", "statuses", "write")
def create_status(request, sha):
    if not request.json:
        raise invalid("state is missing")
    fields, description = request.json, request.json.get("description") or ""
    if len(description) > 140 or any(ord(c) > 0xFFFF for c in description):
        raise invalid("description is too long, or has 4-byte Unicode")
    status = request.repo.set_status(commit_at(request, sha).sha, **fields, by=request.token.login)
    return Reply(201, shapes.status(status))


@route("GET", REPO + "/commits/{ref}/status", "statuses")
def combined_status(request, ref):
    sha = commit_at(request, ref).sha
    latest = request.repo.statuses_as_read(sha)
    states = {status.state for status in latest}
    state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
    more = {
        "state": state,
        "sha": sha,
        "repository": shapes.repository(request.repo),
        **shapes.links("commit"),
    }
    return request.page(latest, shapes.status, "statuses", **more)


@route("GET", REPO + "/actions/policies", "administration", "admin")
def actions_policies(request):
    def summary(policy):
        return {key: value for key, value in policy.items() if key not in ("rules", "conditions")}

    return request.page(request.repo.actions_policies, summary, "policies")


@route("GET", REPO + "/actions/policies/{policy_id}", "administration", "admin")
def actions_policy(request, policy_id):
    return found(next((each for each in request.repo.actions_policies if each["id"] == int(policy_id)), None))
