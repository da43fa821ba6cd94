import { usageError } from "@abreast/render";

const PROTOCOLS = ["http/protobuf", "http/json"] as const;

export interface Destination {
  url: string;
  /** The address without any password or query, which may hold a token. */
  name: string;
  protocol: (typeof PROTOCOLS)[number];
}

/** Where the environment says to send. The official exporter would fall back on a default address; we never do. */
export function destinationFromEnv(): Destination {
  const endpoint = variable("ENDPOINT");
  if (!endpoint) {
    throw usageError(
      "No collector is named, so nothing was sent.",
      "Set OTEL_EXPORTER_OTLP_ENDPOINT to the address of an OTLP/HTTP collector.",
    );
  }
  const url = URL.parse(endpoint.value);
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw usageError(`${endpoint.name} is not an http:// or https:// address.`);
  }
  if (!endpoint.name.includes("TRACES")) url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
  return { url: url.href, name: url.origin + url.pathname, protocol: protocolFromEnv() };
}

function protocolFromEnv(): Destination["protocol"] {
  const asked = variable("PROTOCOL");
  if (!asked) return "http/protobuf";
  const protocol = PROTOCOLS.find((known) => known === asked.value);
  if (protocol) return protocol;
  throw usageError(
    `${asked.name} is ${JSON.stringify(asked.value)}, which is not supported.`,
    `Use ${PROTOCOLS.join(" or ")}, with the collector's HTTP port (usually 4318).`,
  );
}

/** The variable for traces wins over the one for all signals, and an empty one counts as unset. */
function variable(suffix: string): { name: string; value: string } | undefined {
  return [`OTEL_EXPORTER_OTLP_TRACES_${suffix}`, `OTEL_EXPORTER_OTLP_${suffix}`]
    .map((name) => ({ name, value: process.env[name]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}
