import { requireCheckout } from "@abreast/engine";
import { destinationFromEnv } from "@abreast/observe";
import { plural } from "@abreast/render";
import { defineCommand } from "citty";
import { log, print } from "../output/print.ts";

export default defineCommand({
  meta: {
    name: "export",
    description: "Send new turns and tool calls as OpenTelemetry spans to $OTEL_EXPORTER_OTLP_ENDPOINT",
  },
  args: { follow: { type: "boolean", description: "Keep sending as they finish, and wait out an outage" } },
  async run({ args: { follow = false } }) {
    const destination = destinationFromEnv();
    const checkout = requireCheckout();
    // `agents --help` loads every command, and must not pay for OpenTelemetry.
    const { exportSpans } = await import("@abreast/observe/exporter");
    const onSent = (spans: number): void => print(`Sent ${plural(spans, "span")} to ${destination.name}`);
    await exportSpans(checkout, destination, { follow, onSent, warn: log.warn });
  },
});
