tag: '1'
banner: sale
