import { diagnose, diagnosisAsJson, diagnosisAsText, findingsOf } from "@abreast/install/setup";
import { defineCommand } from "citty";
import { print, printJson } from "../output/print.ts";

export default defineCommand({
  meta: { name: "doctor", description: "Try the wired hooks, and check the ledger and the settings" },
  args: { json: { type: "boolean", description: "Print JSON" } },
  run({ args }) {
    const diagnosis = diagnose(process.cwd());
    if (args.json) printJson(diagnosisAsJson(diagnosis));
    else print(diagnosisAsText(diagnosis));
    if (findingsOf(diagnosis).length > 0) process.exitCode = 1;
  },
});
