/**
 * Gives what `obtain` resolves. When that fails, it reports the reason and gives undefined, unless
 * `LAKEWEIR_REQUIRE_SERVICES=1` makes the failure the test run's.
 */
export async function optional<T>(
  name: string,
  obtain: () => Promise<T>,
  report: (reason: string) => void,
): Promise<T | undefined> {
  try {
    return await obtain();
  } catch (cause) {
    const reason = `${name} is not available: ${(cause as Error).message}`;
    if (process.env.LAKEWEIR_REQUIRE_SERVICES === '1') {
      throw new Error(`${reason}\nLAKEWEIR_REQUIRE_SERVICES=1 forbids skipping its tests.`);
    }
    report(reason);
    return undefined;
  }
}
