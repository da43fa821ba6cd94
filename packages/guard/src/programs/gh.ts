import { isAmong, type Outcome, opaque, type ProgramCall, UNSEEN } from "../call.ts";
import { Options } from "../options.ts";
import { UNKNOWN } from "../unknown.ts";

/** Any other first word is an alias or an extension. */
const GROUPS = `api attestation auth browse cache config gist gpg-key issue label org pr project release repo ruleset run
  search secret ssh-key status variable workflow`;

/** GitHub's CLI works on the server, apart from a few commands that bring files or switch branch. */
export function gh(call: ProgramCall): Outcome {
  const options = new Options(call.args, "R|repo= f|force d|delete-branch c|checkout b|branch=");
  const [group = "status", action = ""] = options.operands;
  const switches =
    group === "co" ||
    (group === "pr" &&
      (isAmong(action, "checkout co") || (isAmong(action, "merge close") && options.has("delete-branch")))) ||
    (group === "issue" && action === "develop" && options.has("checkout"));
  const syncs = group === "repo" && action === "sync";
  if (syncs || switches)
    return call.run(["git", "checkout", ...(options.has("force") ? ["--force"] : []), UNKNOWN, "--"]);
  return isAmong(group, GROUPS) && !isAmong(action || "-", "clone fork download") ? UNSEEN : opaque(call);
}
