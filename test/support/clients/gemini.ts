import { join } from "node:path";
import * as v from "valibot";
import { binaries } from "./install.ts";
import { MODEL_URL, runOffline, type Workplace } from "./offline.ts";
import { type Move, Script, type Step, serveModel, textOf } from "./script.ts";

const MODEL = "gemini-2.5-pro";

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  // Or it would start itself a second time, with a larger heap.
  advanced: { autoConfigureMemory: false },
};

const Part = v.object({
  text: v.optional(v.string()),
  functionResponse: v.optional(v.object({ response: v.record(v.string(), v.unknown()) })),
});
const Request = v.object({ contents: v.array(v.object({ role: v.string(), parts: v.array(Part) })) });

/** Plays a session of one turn in the real client. Returns, for each step, the text that the model had just been sent. */
export async function runGemini(place: Workplace, prompt: string, steps: Step[]): Promise<string[]> {
  const script = new Script(steps);
  const model = serveModel(`/v1beta/models/${MODEL}:streamGenerateContent`, async (body) => {
    const { contents } = v.parse(Request, body);
    const news = contents
      .slice(contents.findLastIndex(({ role }) => role === "model") + 1)
      .flatMap(({ parts }) => parts);
    const move = await script.next(
      textOf(news.map((part) => part.text ?? Object.values(part.functionResponse?.response ?? {}))),
    );
    const candidate = { content: { role: "model", parts: [partOf(move)] }, finishReason: "STOP" };
    return [{ candidates: [candidate], usageMetadata: { promptTokenCount: 1200, totalTokenCount: 1220 } }];
  });
  const env = {
    ...place.env,
    TMPDIR: model.scratch,
    GEMINI_CLI_HOME: model.scratch,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: MODEL_URL,
  };
  try {
    await Bun.write(join(model.scratch, ".gemini/settings.json"), JSON.stringify(SETTINGS));
    const command = [Bun.which("node") ?? "node", binaries.gemini, "--model", MODEL, "--approval-mode", "yolo"];
    await runOffline([...command, "--prompt", prompt], { ...place, env }, model.socket);
    return script.finish();
  } finally {
    await model.stop();
  }
}

function partOf(move: Move): object {
  const call = (name: string, args: unknown) => ({ functionCall: { name, args } });
  if ("say" in move) return { text: move.say };
  if ("run" in move) return call("run_shell_command", { command: move.run });
  if ("tool" in move) return call(move.tool, move.input);
  return call("write_file", { file_path: move.write, content: move.content });
}
