import { CliError } from "../errors.ts";
import { askGit, runGit } from "../git.ts";

interface NewCommit {
  tree: string;
  parent: string | undefined;
  message: string;
  /** Another author than the user, as git writes an identity. */
  author?: string;
}

/** `git commit-tree` applies the user's identity, but not the setting that signs every commit. */
export function createCommit(root: string, { tree, parent, message, author }: NewCommit): string {
  const signs = askGit(root, ["config", "--type=bool", "commit.gpgSign"])?.trim() === "true";
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...(parent ? ["-p", parent] : []), tree];
  const options = { input: message, env: author ? authorVariables(author) : {} };
  const { ok, stdout, stderr } = runGit(root, ["-c", "i18n.commitEncoding=UTF-8", ...args], options);
  if (!ok) throw new CliError("Git could not make the commit. Nothing was changed.", stderr);
  return stdout.trim();
}

/** From an identity as git writes it: `Ada <ada@example.com> 1700000000 +0100`. */
export function authorVariables(identity: string): Record<string, string | undefined> {
  const [, name, email, date] = /^(.*?) ?<(.*)> (.*)$/.exec(identity) ?? [];
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
}
