/* Written by train.py, which credits the data: one held-out image of each digit.
 * A pixel is a letter, from 'a' for no ink to 'q' for full. */
static const char *const samples[10] = {
    "aacmhaaaaapopgaaagkecobaaiiaaifaahiaaeiaacoaafgaaajmeodaaabnpjaa",
    "aaaahqgaaaaeqqeaaclpqqhaakqnkqeaabdaeqfaaaaahqhaaaaajqiaaaaajqga",
    "aeqpcaaaalpphaaaajkgoaaaaaahpaaaaaankaaaaabqhccaabmqpqpaaeqqqmla",
    "abmpfaaaaepipdaaaadboeaaaaeoqbaaaabkopeaaaaaamiaaeiekqeaacmqngaa",
    "aaamhaaaaagpbbaaaboikiaaagpanmgaaopmqqjaakqpqibaaaakqbaaaaamjaaa",
    "acgkmbaaaonkfbaaakgaaaaaaknmmfaaacifhoiaaaaaafmaaaccbkkaaafqqoba",
    "aagobaaaaamkaaaaadqbaaaaafoaecaaahqqqqfaaeqgajlaaaoifnjaaafnqmba",
    "aaboqqpbaaloinlaaapgaodaaafbfnbaaaanqqjaaacqpjbaaaaljaaaaadqcaaa",
    "aaboneaaadpmlpaaailbhnaaabnoqbaaaaaonocaaacmajiaaadnemgaaaajonba",
    "aainofaaafneljaaaenbmoaaaaiolmeaaaaaahiaaaaaaeiaaaccalhaaaiqqnca",
};
