export const strace = Bun.which("strace");

/** The words to put before a command, so that it is killed as it makes one of `syscalls` for the nth time. */
export function killedAt(syscalls: string, nth: number) {
  return [strace, "-o", "/dev/null", "-e", `trace=${syscalls}`, "-e", `inject=${syscalls}:signal=KILL:when=${nth}`];
}
