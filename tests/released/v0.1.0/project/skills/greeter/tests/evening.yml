prompt: It is evening
expectations: [It greets for the evening]
