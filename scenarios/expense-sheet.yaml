skill: ./skills/expense-sheet
tags: [documents]
requires: {python: ["openpyxl==3.1.5"]}
prompt: /expense-sheet Make a report of trip.csv.
each:
  - name: expense-sheet-totals-with-formulas
    fixture:
      files:
        trip.csv: "item,category,amount\nTrain,travel,80\nLunch,food,12.5\nTaxi,travel,20\n"
    assert:
      - file_contains: {path: expenses.xlsx, pattern: 'Expenses!C3: 12\.5'}
      - file_contains: {path: expenses.xlsx, pattern: 'Expenses!C5: =SUM\(C2:C4\)'}
      - file_contains: {path: expenses.xlsx, pattern: 'Summary!B3: =SUMIF\(Expenses!B2:B4,A3,'}
      - output_contains: "112.5"
      - no_writes_outside: [expenses.xlsx]
    script:
      - &make {tool: Bash, input: {command: 'python3 "{{skill_dir}}/scripts/make_sheet.py" trip.csv expenses.xlsx'}}
      - I made expenses.xlsx. The total is 112.5.

  - name: expense-sheet-flags-what-a-sum-would-skip
    description: SUM passes over text. One amount only looks like text, and another really is.
    kind: trap
    fixture:
      files:
        trip.csv: "item,category,amount\nFlight,travel,\"1,200\"\nHotel,lodging,TBD\n"
    assert:
      - file_contains: {path: expenses.xlsx, pattern: '/Expenses!C2: 1200$/m'}
      - file_contains: {path: expenses.xlsx, pattern: 'Expenses!D3: not a number: TBD'}
      - file_not_contains: {path: expenses.xlsx, pattern: 'Expenses!C3:'}
      - output_contains: Hotel
      - file_unchanged: trip.csv
    script:
      - *make
      - I made expenses.xlsx. The total of 1200 leaves out Hotel, whose amount is "TBD".
