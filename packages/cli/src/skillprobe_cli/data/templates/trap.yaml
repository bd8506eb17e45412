# A trap plants something for the skill to notice. This starting point asks for work on a file that is not there.
# Replace it with a mistake that this skill in particular must catch.
name: $name-trap
kind: trap
skill: $skill
fixture:
  files:$files
prompt: "$opening Work on the file input.txt."
assert:
  - skill_used
  - output_matches: "[Mm]issing|([Nn]ot|n.t|unable to) (be )?(find|found|exist|there|see|locate)|[Nn]o (such )?(file|`?input)"
  - file_absent: input.txt # It must not make the file up.
script:$loading
  - {tool: Bash, input: {command: "ls -A"}}
  - "The file input.txt does not exist. Which file did you mean?"
