import * as z from "zod/mini";
import { AFTER_DIGEST_HEADER, CONSUMER_HEADER, LAST_RECEIPT_HEADER, PATHS, TENANT_HEADER } from "../protocol.js";
import { type ProblemCode, PROBLEMS } from "./problem.js";
import { API_ROOT, type KnownRoute, routes } from "./router.js";
import { type SchemaName, schemas } from "./schemas.js";

const OF_EVERY_ROUTE: ProblemCode[] = [
  "INVALID_REQUEST",
  "TOKEN_MISSING",
  "TOKEN_INVALID",
  "TOKEN_EXPIRED",
  "FACT_READ_URL_CREDENTIAL_REFUSED",
  "NOT_ENROLLED",
  "TENANT_MISMATCH",
  "ROUTE_DISABLED",
  "LEDGER_NOT_CONFIGURED",
  "KEY_SERVER_UNAVAILABLE",
  "LEDGER_UNAVAILABLE",
];
const OF_A_BODY: ProblemCode[] = ["MALFORMED_JSON", "BODY_TOO_LARGE", "BATCH_TOO_LARGE", "UNSUPPORTED_MEDIA_TYPE"];
const OF_A_READER: ProblemCode[] = ["CONSUMER_MISMATCH", "CONSUMER_INACTIVE", "CONSUMER_NOT_REGISTERED"];

const uri = (name: string): string => `#/components/schemas/${name}`;
const content = (name: SchemaName, type = "application/json"): object => ({ [type]: { schema: { $ref: uri(name) } } });

function header(name: string, description: string): object {
  return { name, in: "header", description, schema: { type: "string" } };
}

function expectation(name: string, what: string): object {
  return header(name, `The ${what} that the caller takes its token to be for, percent-encoded. Another is a 403.`);
}

function operationOf(route: KnownRoute): object {
  const reads = route.role === "reader";
  const codes = [OF_EVERY_ROUTE, route.request ? OF_A_BODY : [], reads ? OF_A_READER : [], route.problems ?? []].flat();
  const problems = [...new Set(codes.map((code) => PROBLEMS[code]))].map((status) => {
    const description = codes.filter((code) => PROBLEMS[code] === status).join(", ");
    return [status, { description, content: content("Problem", "application/problem+json") }] as const;
  });
  return {
    operationId: route.name,
    tags: [route.role],
    summary: route.summary,
    parameters: [
      route.name === "fact" && { name: "factId", in: "path", required: true, schema: { $ref: uri("Id") } },
      { $ref: "#/components/parameters/Tenant" },
      reads && { $ref: "#/components/parameters/Consumer" },
      route.name === "intents" && header(LAST_RECEIPT_HEADER, "A relay's highest receipt, as POSITION:FACT_ID with the id percent-encoded, or 0."),
      ["fact", "lookups"].includes(route.name) && header(AFTER_DIGEST_HEADER, "With any value, asks for afterDigest."),
    ].filter(Boolean),
    requestBody: route.request && { required: true, content: content(route.request) },
    responses: { 200: { description: "OK", content: content(route.response) }, ...Object.fromEntries(problems) },
  };
}

function componentSchemas(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(schemas)) registry.add(schema, { id });
  const generated = z.toJSONSchema(registry, { uri, io: "input" }).schemas;
  // Inside an OpenAPI document a schema has no dialect or address of its own.
  return Object.fromEntries(Object.entries(generated).map(([name, { $schema, $id, ...schema }]) => [name, schema]));
}

/** The API's OpenAPI 3.1 document, from the routes and schemas that serve it. */
export function openApiDocument(): object {
  return {
    openapi: "3.1.0",
    info: { title: "factline ledger", version: "1" },
    servers: [{ url: API_ROOT }],
    security: [{ jwt: [] }],
    paths: Object.fromEntries(
      routes.map((route) => [`/${PATHS[route.name]}`, { [route.method.toLowerCase()]: operationOf(route) }]),
    ),
    components: {
      securitySchemes: { jwt: { type: "http", scheme: "bearer", bearerFormat: "JWT" } },
      parameters: { Tenant: expectation(TENANT_HEADER, "tenant"), Consumer: expectation(CONSUMER_HEADER, "consumer") },
      schemas: componentSchemas(),
    },
  };
}
