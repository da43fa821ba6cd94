import type { Host } from "../analysis.ts";
import { LIMITS, MAX_GIT_ARGUMENT_CHARS, MAX_GIT_CHILDREN } from "../limits.ts";
import { isKnown } from "../unknown.ts";

/** Asks git each question once, for all the passes over one command. */
export class GitAsker {
  private readonly answers = new Map<string, string | undefined>();

  constructor(private readonly host: Host) {}

  get timeIsUp(): boolean {
    return Date.now() >= (this.host.deadline ?? Infinity);
  }

  /** The limit that keeps git from being asked anything new. */
  get limit(): string | undefined {
    if (this.timeIsUp) return LIMITS.time;
    return this.answers.size >= MAX_GIT_CHILDREN ? LIMITS.questions : undefined;
  }

  /** Undefined when git fails or cannot be asked. */
  ask(cwd: string, args: readonly string[]): string | undefined {
    const question = [cwd, ...args].join("\0");
    if (this.answers.has(question)) return this.answers.get(question);
    if (this.limit || !isKnown(question) || question.length > MAX_GIT_ARGUMENT_CHARS) return undefined;
    if (args.some((arg) => arg.includes("\0"))) return undefined;
    const answer = this.host.git(cwd, args);
    this.answers.set(question, answer);
    return answer;
  }

  /** Why a question to this subcommand went unanswered. */
  failure(subcommand: string): string {
    return this.limit ?? `git ${subcommand} failed`;
  }
}
