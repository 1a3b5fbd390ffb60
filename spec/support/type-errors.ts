import ts from 'typescript';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);

export const compilerOptions = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd()).options;

/** What the project's strict compiler says of these files. */
export function typeErrorsIn(paths) {
  const program = ts.createProgram(paths, { ...compilerOptions, types: ['node', 'mocha'] });
  const diagnostics = paths.flatMap((path) =>
    ts.getPreEmitDiagnostics(program, program.getSourceFile(path)),
  );
  return ts.formatDiagnostics(diagnostics, ts.createCompilerHost(compilerOptions));
}
