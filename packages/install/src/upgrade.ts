// An upgrade needs no step: the first command of a new release replaces the hook, before anything opens the state.
// The other order would leave the old hook with a format that it cannot read, and every agent unguarded.
import { needsMigration } from "@abreast/engine";
import { messageOf } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { CliError } from "@abreast/render";
import { version } from "../../../package.json";
import { hookState, installBinary, type Logger, withInstallLock } from "./binary.ts";
import { hookBinary } from "./command.ts";
import { checkStamp, isBeingEdited, ownOrigin } from "./origin.ts";
import { readRecord } from "./record.ts";

/** Replaces the checkout's hook if this program is its successor. Throws if the command must not go on without that. */
export function upgradeHook(checkout: Checkout, log: Logger): void {
  const binary = readRecord(checkout).hookBinary ?? hookBinary();
  const stamp = checkStamp(binary, ownOrigin());
  if (stamp === "valid") return;
  const state = hookState(binary);
  if (state.is !== "current" && state.is !== "outdated") return;
  // Two copies with one version number, a global one and a project's, must not take turns at replacing the hook.
  const isSuccessor = Bun.semver.order(version, state.version) > 0 || (stamp === "origin changed" && !isBeingEdited());
  if (state.is === "outdated" && !isSuccessor) return;

  const old = state.version.replace(/\+.*/, "");
  try {
    const { is } = withInstallLock(binary, () => installBinary(binary, log));
    if (is === "outdated") log.info(`Replaced the hook of Abreast ${old} with this one, ${version}. Agents can go on.`);
  } catch (error) {
    // All that a current hook lacks is its stamp, which only makes commands start sooner.
    if (state.is === "current") return;
    const problem = `This is Abreast ${version}, and it could not replace the hook of ${old}, which goes on guarding.`;
    const remedy = "Ask the person to run agents init once, in a terminal of their own.";
    if (needsMigration(checkout)) throw new CliError(`${problem} Nothing was changed.\n${messageOf(error)}`, remedy);
    log.warn(`${problem}\n${remedy}`);
  }
}
