image: web:1
hookImage: done
