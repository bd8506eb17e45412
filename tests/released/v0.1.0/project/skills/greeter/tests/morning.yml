prompt: It is morning
expectations: [It greets for the morning]
