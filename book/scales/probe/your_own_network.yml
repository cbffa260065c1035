samples: 300
tokens: 4
