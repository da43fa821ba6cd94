import { expect, test } from "bun:test";
import { commandLineOf, parseInvocation } from "../src/command-line/parse.ts";

const args = {
  names: { type: "positional", required: false },
  message: { type: "string", alias: "m" },
  file: { type: "string", alias: "F" },
  head: { type: "boolean" },
};

async function parse(...argv) {
  const { context } = await parseInvocation({ subCommands: { try: { args } } }, ["try", ...argv]);
  if (!context) return "help";
  const { before, after, values } = commandLineOf(context);
  return { ...context.args, before, after, messages: values("message") };
}

test.each([
  [["-m", "a", "-mb", "--message=c=d", "--message", "e"], { messages: ["a", "b", "c=d", "e"], message: "e" }],
  [["-m", "- a list", "-F", "-"], { message: "- a list", file: "-" }],
  [["-m", ""], { messages: [""] }],
  [
    ["ada", "--head", "bo", "--", "src"],
    { head: true, before: ["ada", "bo"], after: ["src"], _: ["ada", "bo", "src"] },
  ],
  [["--", "npm", "--help", "--", "-m", "--head"], { after: ["npm", "--help", "--", "-m", "--head"], messages: [] }],
  [["-x is broken"], { names: "-x is broken" }],
  [["--head=false"], { head: false }],
])("%j is parsed", async (argv, expected) => {
  expect(await parse(...argv)).toMatchObject(expected);
});

test("--help before -- asks for help", async () => {
  expect(await parse("ada", "--help", "--", "x")).toBe("help");
});

test.each([
  [["-x"], 'Unknown flag "-x".'],
  [["-m"], "-m needs a value."],
  [["-m", "--", "src"], "-m needs a value."],
  [["-m", "--head"], "-m needs a value."],
])("%j is wrong usage", async (argv, message) => {
  await expect(parse(...argv)).rejects.toMatchObject({ message, exitCode: 2 });
});
