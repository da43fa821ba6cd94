import { expect, test } from "bun:test";
import { type Checkout, checkoutOn, type Session } from "./support/checkout.ts";
import { record } from "./support/history.ts";
import { Machine, type Result } from "./support/machine.ts";
import { attributesOf, Receiver } from "./support/receiver.ts";
import { Running } from "./support/running.ts";

const machine = new Machine().withAgents();
/** It allows the exporter no time for a retry of its own. */
const NO_RETRY = { "Retry-After": "3600" };

function send(checkout: Checkout, env: Record<string, string>): Promise<Result> {
  return checkout.run(["agents", "export"], { env });
}

/** One turn of so many reads, a second each. */
async function withReads(count: number): Promise<Checkout> {
  const checkout = await checkoutOn(machine);
  record(checkout, (past) => {
    const ada = past.session("codex:one", 1_600_000_000_250, { name: "ada" });
    ada.turn("Mend", () => {
      for (let n = 0; n < count; n += 1) ada.call("Read", { paths: ["src/a.ts"], ms: 1000 });
    });
  });
  return checkout;
}

test("turns and tool calls become spans with the GenAI names, and a second run sends nothing", async () => {
  const checkout = await withReads(1);
  await using receiver = new Receiver();
  const sent = (count: string): Result => ({
    code: 0,
    stdout: `Sent ${count} to ${receiver.url}/v1/traces\n`,
    stderr: "",
  });
  const env = { ...receiver.env, OTEL_SERVICE_NAME: "fleet", OTEL_RESOURCE_ATTRIBUTES: "team=web" };
  expect(await send(checkout, env)).toEqual(sent("2 spans"));

  const [call, turn] = receiver.spans;
  expect(turn?.name).toBe("invoke_agent agent-ada");
  expect(call).toMatchObject({
    name: "execute_tool Read",
    traceId: turn?.traceId,
    parentSpanId: turn?.spanId,
    startTimeUnixNano: "1600000000250000000",
    endTimeUnixNano: "1600000001250000000",
  });
  expect(attributesOf(call)).toEqual({
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.agent.id": "codex:one",
    "gen_ai.agent.name": "agent-ada",
    "gen_ai.conversation.id": "codex:one",
    "gen_ai.tool.name": "Read",
    "gen_ai.tool.call.id": "call-1",
    "abreast.client": "codex",
    "abreast.outcome": "succeeded",
    "abreast.task": "Mend",
    "abreast.paths": ["src/a.ts"],
  });
  expect(attributesOf(receiver.resourceSpans[0]?.resource)).toMatchObject({ "service.name": "fleet", team: "web" });

  expect(await send(checkout, env)).toEqual(sent("0 spans"));
  expect(receiver.accepted).toHaveLength(1);

  await using another = new Receiver();
  await send(checkout, another.env);
  expect(another.spans).toEqual(receiver.spans);
});

test("calls, a subagent's too, are children of a turn that is sent in a later run", async () => {
  const checkout = await checkoutOn(machine, { settings: { ritual: { mode: "off" } } });
  const [ada, bo] = (await checkout.sessions(2)) as [Session, Session];
  await using receiver = new Receiver();
  await ada.write("src/a.ts");
  await (await bo.subagent()).write("src/a.ts");
  await send(checkout, receiver.env);
  await ada.stop();
  await bo.stop();
  await send(checkout, receiver.env);

  const [written, refused, ...turns] = receiver.spans;
  expect(turns.map(({ spanId }) => spanId)).toEqual([written?.parentSpanId, refused?.parentSpanId] as string[]);
  expect(turns.map(({ traceId }) => traceId)).toEqual([written?.traceId, refused?.traceId] as string[]);
  expect([refused?.status.code, attributesOf(refused)["error.type"]]).toEqual([2, "refused"]);
});

test.each([
  [401, "refused the spans: HTTP 401"],
  [500, "HTTP 500"],
  [503, "busy or unavailable"],
])("an answer of %i halfway fails, and the next run sends just the rest", async (status, message) => {
  const checkout = await withReads(600);
  await using receiver = new Receiver();
  receiver.answers.push(new Response(), new Response("", { status, headers: NO_RETRY }));
  expect(await send(checkout, receiver.env)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect((await send(checkout, receiver.env)).stdout).toStartWith("Sent 89 spans");
  const ids = receiver.spans.map(({ spanId }) => spanId);
  expect([ids.length, new Set(ids).size]).toEqual([601, 601]);
});

test("a collector that is down is a failure that shows no secret", async () => {
  const receiver = new Receiver();
  await receiver[Symbol.asyncDispose]();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `${receiver.url}?key=secret`, OTEL_EXPORTER_OTLP_TIMEOUT: "500" };
  const { code, stderr } = await send(await withReads(1), env);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Cannot send to ${receiver.url}/v1/traces: `)]);
  expect(stderr).not.toContain("secret");
});

test.each([
  ["http/json", JSON.stringify({ partialSuccess: { rejectedSpans: "1", errorMessage: "old" } })],
  ["http/protobuf", Buffer.from("\x0a\x07\x08\x01\x12\x03old", "latin1")],
])("a partial success in %s is reported, and not retried", async (protocol, body) => {
  const checkout = await withReads(2);
  await using receiver = new Receiver();
  const env = { ...receiver.env, OTEL_EXPORTER_OTLP_PROTOCOL: protocol };
  receiver.answers.push(new Response(body));
  expect(await send(checkout, env)).toEqual({
    code: 0,
    stdout: expect.stringContaining("Sent 2 spans"),
    stderr: expect.stringContaining("rejected 1 of 3 spans for good: old"),
  });
  await send(checkout, env);
  expect(receiver.accepted).toHaveLength(1);
});

test("protobuf is the default, and the traces endpoint, headers and compression are obeyed", async () => {
  await using receiver = new Receiver();
  await send(await withReads(1), {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${receiver.url}/general`,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${receiver.url}/exact`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20abc",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
  });
  const [{ path, headers, body }] = receiver.accepted as [Receiver["accepted"][number]];
  expect(path).toBe("/exact");
  expect(headers.toJSON()).toMatchObject({ authorization: "Bearer abc", "content-type": "application/x-protobuf" });
  expect(Buffer.from(Bun.gunzipSync(body)).toString()).toContain("execute_tool Read");
});

test("with no collector, a bad address or gRPC, it stops before it connects", async () => {
  // There is nothing to send, so that a fault in these checks could not reach an address that is not ours.
  const checkout = await checkoutOn(machine);
  await using receiver = new Receiver();
  const cases = {
    "No collector is named": {},
    "is not an http:// or https:// address": { OTEL_EXPORTER_OTLP_ENDPOINT: "not an address" },
    '"grpc", which is not supported': { ...receiver.env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
  };
  for (const [message, env] of Object.entries(cases)) {
    expect(await send(checkout, env)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  }
});

test("--follow waits out an outage, sends calls as they finish, and keeps a second exporter out", async () => {
  const checkout = await withReads(1);
  await using receiver = new Receiver();
  receiver.answers.push(new Response("", { status: 503, headers: NO_RETRY }));
  await using follower = new Running(checkout, ["agents", "export", "--follow"], { env: receiver.env });
  await follower.shows("Sent 2 spans");
  expect(follower.output).toContain("Trying again in 1s");

  await (await checkout.newcomer().begin()).read();
  await follower.shows("Sent 1 span ");
  expect(receiver.spans).toHaveLength(3);
  const second = await send(checkout, receiver.env);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining("Another agents export") });
});
