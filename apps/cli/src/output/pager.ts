import { type Checkout, Repository } from "@abreast/git";
import { writeOut } from "./print.ts";

/** Shows the text through git's pager on a terminal, and prints it anywhere else. */
export function page({ worktree }: Checkout, text: Buffer): void {
  const pager =
    text.length > 0 && process.stdout.isTTY
      ? new Repository(worktree.root).ask(["var", "GIT_PAGER"])?.trim()
      : undefined;
  const env = { LESS: "FRX", LV: "-c", ...process.env };
  const paged =
    pager && Bun.spawnSync(["/bin/sh", "-c", pager], { stdin: text, stdout: "inherit", stderr: "inherit", env });
  // The shell's code for a program that is not there.
  if (!paged || paged.exitCode === 127) writeOut(text);
}
