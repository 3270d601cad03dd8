version: 1
vars: {cap: 100}
