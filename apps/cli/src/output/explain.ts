import { Rejected, type Rejection } from "@abreast/coord";
import { Declined } from "@abreast/engine";
import { messageOf } from "@abreast/events-v3";
import { type Checkout, findCheckout, GitError } from "@abreast/git";
import { CliError, explainProblem, remedyFor, renderRejection } from "@abreast/render";
import { commandFormatFor } from "./command-format.ts";

/** Puts any failure into words. The packages throw facts, and this is the one place where those meet their wording. */
export function explain(error: unknown): { text: string; exitCode?: number } {
  const format = () => commandFormatFor(findCheckout(process.cwd()), process.cwd());
  if (error instanceof Declined || error instanceof GitError) return explainProblem(error.problem, format());
  if (error instanceof Rejected) return { text: renderRejection(error.rejection, format()) };
  const text = [messageOf(error), remedyFor(error)].filter(Boolean).join("\n");
  return { text, exitCode: error instanceof CliError ? error.exitCode : 1 };
}

/** For a request that a sandboxed session left, and that is applied from another process and folder. */
export function rejectionWording(checkout: Checkout): (rejection: Rejection, client: string) => string {
  return (rejection, client) => renderRejection(rejection, commandFormatFor(checkout, checkout.worktree.root, client));
}
