"""The OpenAPI description. APIFlask makes it from the routes; what holds for all of them is added here."""

from apiflask import APIFlask

from dmmd_dash.web.api.base import ApiRequest, Json
from dmmd_dash.web.api.idempotency import HEADER, LONGEST_KEY

_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
_FAILURE = {
    "description": "A sentence that says what went wrong",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
_KEY = {
    "name": HEADER,
    "in": "header",
    "description": "A request that is repeated with the same key is done once, and gets the same answer.",
    "schema": {"type": "string", "maxLength": LONGEST_KEY},
}


def describe(server: APIFlask, prefix: str) -> None:
    server.request_class = ApiRequest
    server.config.update(
        OPENAPI_VERSION="3.1.0",
        SERVERS=[{"url": prefix or "/"}],
        SECURITY_SCHEMES={"token": {"type": "http", "scheme": "bearer"}},
        TAGS=[{"name": name} for name in ("datasets", "uploads", "comparisons", "monitors", "jobs", "tokens")],
        AUTO_OPERATION_ID=True,
        AUTO_200_RESPONSE=False,
        AUTO_404_RESPONSE=False,
        AUTO_VALIDATION_ERROR_RESPONSE=False,
    )

    @server.spec_processor  # type: ignore[arg-type]
    def complete(spec: Json) -> Json:
        spec["components"]["schemas"]["Error"] = _ERROR
        for path, operations in spec["paths"].items():
            for method, operation in operations.items():
                operation["tags"] = [path.split("/")[3]]
                operation["responses"] |= {"4XX": _FAILURE, "5XX": _FAILURE}
                operation["parameters"] += [_KEY] if method == "post" else []
        return spec | {"security": [{"token": []}]}
