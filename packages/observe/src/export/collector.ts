import { codeOf } from "@abreast/events-v3";
import { oneLine } from "@abreast/render";
import { DiagLogLevel, diag } from "@opentelemetry/api";
import { OTLPExporterError } from "@opentelemetry/otlp-exporter-base";
import { convertLegacyHttpOptions, createOtlpHttpExportDelegate } from "@opentelemetry/otlp-exporter-base/node-http";
import {
  type IExportTraceServiceResponse,
  JsonTraceSerializer,
  ProtobufTraceSerializer,
  TraceExporterMetricsHelper,
} from "@opentelemetry/otlp-transformer";
import type { Warn } from "../history/reader.ts";
import type { Destination } from "./destination.ts";
import type { ExportedSpan } from "./spans.ts";

/** `refused` is the collector's verdict on the request. An `outage` may pass by itself. */
export type ExportOutcome =
  { is: "accepted"; rejected: number; reason?: string } | { is: "refused" | "outage"; reason: string };

const ENCODINGS = {
  "http/protobuf": { serializer: ProtobufTraceSerializer, contentType: "application/x-protobuf" },
  "http/json": { serializer: JsonTraceSerializer, contentType: "application/json" },
};

/**
 * An OTLP/HTTP collector. It is put together from the same parts as the official exporters, which read the headers,
 * timeout, compression and certificates from the environment, and retry; but those do not pass on a partial success.
 */
export class Collector {
  private readonly delegate;
  private response: IExportTraceServiceResponse = {};

  constructor({ url, protocol }: Destination, warn: Warn) {
    // A bad variable is otherwise ignored in silence.
    const tell = (message: string): void => warn(oneLine(message));
    diag.setLogger({ error: tell, warn: tell, info: tell, debug: tell, verbose: tell }, DiagLogLevel.WARN);

    const { serializer, contentType } = ENCODINGS[protocol];
    const deserializeResponse = (body: Uint8Array): void => {
      this.response = serializer.deserializeResponse(body) ?? {};
    };
    this.delegate = createOtlpHttpExportDelegate(
      convertLegacyHttpOptions({ url }, "TRACES", "v1/traces", { "Content-Type": contentType }),
      { ...serializer, deserializeResponse },
      "otlp_http_span_exporter",
      TraceExporterMetricsHelper,
      undefined,
    );
  }

  async send(spans: ExportedSpan[]): Promise<ExportOutcome> {
    this.response = {};
    const { error } = await new Promise<{ error?: Error }>((resolve) => this.delegate.export(spans, resolve));
    if (error) return failure(error);
    const { rejectedSpans, errorMessage } = this.response.partialSuccess ?? {};
    // In JSON, a 64-bit count is a string.
    return { is: "accepted", rejected: Number(rejectedSpans) || 0, reason: errorMessage && oneLine(`${errorMessage}`) };
  }
}

function failure(error: Error): ExportOutcome {
  if (!(error instanceof OTLPExporterError)) return { is: "outage", reason: error.message || `${codeOf(error)}` };
  if (error.code === undefined) return { is: "outage", reason: "it is busy or unavailable" };
  const reason = oneLine(`HTTP ${error.code} ${error.message} ${error.data?.slice(0, 200) ?? ""}`);
  return { is: error.code >= 500 ? "outage" : "refused", reason };
}
