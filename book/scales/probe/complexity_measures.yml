samples: 2000
functions: 10
orders: 5
