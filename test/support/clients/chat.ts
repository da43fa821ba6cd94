import * as v from "valibot";
import { type Move, type Script, serveModel, type ToolCall, textOf } from "./script.ts";

const Request = v.object({
  model: v.string(),
  messages: v.array(v.object({ role: v.string(), content: v.optional(v.unknown()) })),
});

/** Serves a script as OpenAI's chat completions. `callFor` puts a move in terms of the client's own tools. */
export function serveChat(script: Script, callFor: (move: Exclude<Move, { say: string }>) => ToolCall) {
  return serveModel("/v1/chat/completions", async (body) => {
    const { model, messages } = v.parse(Request, body);
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const move = await script.next(textOf(news.filter(({ role }) => role !== "system")));
    const delta = "say" in move ? { content: move.say } : { tool_calls: [toolCall(callFor(move))] };
    const head = { id: crypto.randomUUID(), object: "chat.completion.chunk", created: 1, model };
    const usage = { prompt_tokens: 1200, completion_tokens: 20, total_tokens: 1220 };
    return [
      { ...head, choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason: "say" in move ? "stop" : "tool_calls" }], usage },
    ];
  });
}

function toolCall({ tool, input }: ToolCall): object {
  const text = typeof input === "string" ? input : JSON.stringify(input);
  return { index: 0, id: `call_${crypto.randomUUID()}`, type: "function", function: { name: tool, arguments: text } };
}
