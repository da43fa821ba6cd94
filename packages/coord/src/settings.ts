export const RITUAL_MODES = ["enforce", "peers", "remind", "off"] as const;
export const GUARD_MODES = ["refuse", "warn", "off"] as const;
export const CLAIM_MODES = ["lines", "files"] as const;

export interface Settings {
  freshnessMs: number;
  ritual: (typeof RITUAL_MODES)[number];
  guard: (typeof GUARD_MODES)[number];
  /** With `files`, every edit reserves its whole file. */
  claims: (typeof CLAIM_MODES)[number];
  /** Globs for the files that everyone must touch. One without a slash matches in any directory. */
  shared: readonly string[];
  /** Globs for the untracked files that a private tree needs, beside packages and `.env` files. */
  link: readonly string[];
}

export const DEFAULT_SETTINGS: Settings = {
  freshnessMs: 600_000,
  ritual: "enforce",
  guard: "refuse",
  claims: "lines",
  shared: [
    "{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,pnpm-workspace.yaml,bun.lockb,deno.json}",
    "{Cargo.toml,go.mod,go.sum,go.work,pyproject.toml,requirements*.txt,Pipfile,Gemfile,composer.json}",
    "{pom.xml,build.gradle,build.gradle.kts,mix.exs,pubspec.yaml,Package.swift,Package.resolved}",
    "*.{lock,lockfile}",
  ],
  link: [],
};

export function isShared(settings: Settings, path: string): boolean {
  return settings.shared.some((glob) => {
    const anchored = glob.replace(/\/$/, "").includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`;
    return new Bun.Glob(anchored.replace(/\/$/, "/**")).match(path);
  });
}
