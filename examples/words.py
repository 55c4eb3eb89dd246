import stapes

with stapes.Listener() as listener:
    for word in listener:
        print(word)
