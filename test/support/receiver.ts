type Value = { stringValue?: string; arrayValue?: { values: Value[] } };
type Attributes = { key: string; value: Value }[];

export interface ReceivedSpan {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  status: { code?: number };
  attributes: Attributes;
}

interface Received {
  path: string;
  headers: Headers;
  body: Buffer;
}

/** An OTLP/HTTP collector on the loopback interface. Declare it with `await using`. */
export class Receiver implements AsyncDisposable {
  /** The requests that it answered with success. */
  readonly accepted: Received[] = [];
  /** Its next answers. Once they are used up, it accepts everything. */
  readonly answers: Response[] = [];

  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: async (request) => {
      const { url, headers } = request;
      const received = { path: new URL(url).pathname, headers, body: Buffer.from(await request.bytes()) };
      const answer = this.answers.shift() ?? new Response();
      if (answer.ok) this.accepted.push(received);
      return answer;
    },
  });

  readonly url = this.server.url.origin;
  readonly env = { OTEL_EXPORTER_OTLP_ENDPOINT: this.url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };

  /** Of the requests in JSON. */
  get resourceSpans(): { resource: { attributes: Attributes }; scopeSpans: { spans: ReceivedSpan[] }[] }[] {
    return this.accepted.flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans);
  }

  get spans(): ReceivedSpan[] {
    return this.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.server.stop(true);
  }
}

export function attributesOf(owner: { attributes: Attributes } | undefined): Record<string, unknown> {
  const plain = ({ stringValue, arrayValue }: Value): unknown => stringValue ?? arrayValue?.values.map(plain);
  return Object.fromEntries(owner?.attributes.map(({ key, value }) => [key, plain(value)]) ?? []);
}
