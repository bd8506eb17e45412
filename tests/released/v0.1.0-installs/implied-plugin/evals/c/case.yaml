runs: 1
context: {scaffold_script: s.sh}
execution: {prompt: go, allowed_tools: [Bash]}
graders: [{type: regex, name: g, pattern: ok}]