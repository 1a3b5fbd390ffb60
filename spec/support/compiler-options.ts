import ts from 'typescript';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
export const compilerOptions = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd()).options;
